// A form or field that holds input which is not saved says so with `data-unsaved`.
import { useBlocker } from 'react-router';
import { useEventListener } from 'usehooks-ts';

const UNSAVED = '[data-unsaved=true]';

/** A form that is being submitted does not count, since it may be the one that leaves the page. */
export function pageHasUnsavedInput(): boolean {
  return document.querySelector(`${UNSAVED}:not([aria-busy=true])`) !== null;
}

/** Asks the user, if the element holds unsaved input. */
export function mayDiscard(element: Element | null): boolean {
  return !element?.querySelector(UNSAVED) || confirm('Discard what you have entered?');
}

/** Asks before a link, Back, a reload or closing the tab discards unsaved input. The router allows one such hook. */
export function useAskBeforeLeaving(): void {
  useBlocker(
    ({ currentLocation, nextLocation }) =>
      currentLocation.pathname !== nextLocation.pathname &&
      pageHasUnsavedInput() &&
      !mayDiscard(document.body),
  );
  useEventListener('beforeunload', (event) => {
    if (pageHasUnsavedInput()) event.preventDefault();
  });
}
