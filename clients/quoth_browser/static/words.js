// Elements for dictated words. They are only ever set as text.

export function span(className, textContent) {
    return Object.assign(document.createElement('span'), {className, textContent});
}

export function liveWords({stable, tentative}) {
    return [span('stable', stable), span('tentative', tentative)];
}
