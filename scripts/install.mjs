// The package's install script. It compiles the addon if no prebuild loads, and never fails the install.
import { spawnSync } from 'node:child_process';

if (process.platform === 'linux' && spawnSync('node-gyp-build', { stdio: 'inherit' }).status !== 0) {
  console.error(
    'framescope: the addon could not be built, so nothing will be measured. `npx framescope doctor` gives the cure.',
  );
}
