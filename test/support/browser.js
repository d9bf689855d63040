import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { needProgram } from './tools.js';

export async function launchBrowser(skip) {
  const args = [
    '--disable-gpu',
    '--disable-quic',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
  ];
  const browser = await chromium.launch({ executablePath: needProgram(skip, 'chromium'), args });
  onTestFinished(() => browser.close());
  return browser;
}

/** Opens a file offline in Chromium. The test fails if the page has an error or asks for anything. */
export async function openPage(skip, path, options = {}) {
  const page = await (await launchBrowser(skip)).newPage({ offline: true, ...options });
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
  page.on('request', (request) => request.isNavigationRequest() || problems.push(request.url()));
  onTestFinished(() => expect(problems).toEqual([]));
  await page.goto(pathToFileURL(path).href);
  await page.waitForSelector('body[data-ready]', { timeout: 90_000 });
  return page;
}

export const scrollsSideways = (page) => page.evaluate('document.documentElement.scrollWidth > innerWidth');
