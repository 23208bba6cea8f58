/** "en, de" as "English, German", in the user's language. What is not a code is left as it is. */
export function languageNames(codes) {
    const names = new Intl.DisplayNames(undefined, {type: 'language'});
    return codes.split(/[\s,]+/).filter(Boolean).map(code => /^[a-z]{2,3}$/i.test(code) ? names.of(code) : code).join(', ');
}
