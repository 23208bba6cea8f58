// Copy, download and clear, and the warning before text that went nowhere is lost with the page.

export function bindExport({copy, download, clear, editor, say}) {
    let exported = '';

    copy.addEventListener('click', async () => {
        const {text} = editor;
        try {
            await navigator.clipboard.writeText(text);
            exported = text;
            say('Copied.');
        } catch {
            say('The browser refused to copy. Select the text and press Ctrl+C.', 'problem');
        }
    });
    download.addEventListener('click', () => {
        exported = editor.text;
        const href = URL.createObjectURL(new Blob([exported], {type: 'text/plain;charset=utf-8'}));
        Object.assign(document.createElement('a'), {href, download: 'dictation.txt'}).click();
        URL.revokeObjectURL(href);
    });
    clear.addEventListener('click', () => {
        editor.clear();
        say('Cleared. Ctrl+Z in the text brings it back.');
    });
    addEventListener('beforeunload', event => editor.text.trim() && editor.text !== exported && event.preventDefault());

    editor.onChange = () => [copy, download, clear].forEach(button => button.disabled = !editor.text);
    editor.onChange();
}
