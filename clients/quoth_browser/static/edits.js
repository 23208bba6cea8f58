// Keeps a range of a text in its place while the text around it changes.

/** What changed between two texts. The cursor stands at the end of an edit, which settles where "aa" grew an "a". */
export function findEdit(old, text, cursor) {
    const shorter = Math.min(old.length, text.length);
    let tail = 0;
    while (tail < Math.min(shorter, text.length - cursor) && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    let start = 0;
    while (start < shorter - tail && old[start] === text[start]) start++;
    return {start, end: old.length - tail, length: text.length - tail - start};
}

/** The range after the edit. One that the edit touches closes up behind it, so dictation never replaces new text. */
export function moveRange({start, end}, edit) {
    const shift = edit.length - (edit.end - edit.start);
    if (start >= edit.end) return {start: start + shift, end: end + shift};
    if (end <= edit.start) return {start, end};
    const behind = edit.start + edit.length;
    return {start: behind, end: behind};
}
