/** Picking a function widens it and its callers, and hides what is beside them. */
export function makeZoomable(flames: HTMLElement): void {
  flames.addEventListener('click', ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    for (const widened of flames.querySelectorAll('.widened')) widened.classList.remove('widened');
    for (let box = target.parentElement; box && box !== flames; box = box.parentElement) box.classList.add('widened');
  });
}
