// Browser storage, which throws where the user has blocked site data. The page works without it.

export function recall(storage, key) {
    try {
        return window[storage].getItem(key) ?? '';
    } catch {
        return '';
    }
}

export function remember(storage, key, value) {
    try {
        window[storage].setItem(key, value);
    } catch {
        // Then it lasts as long as the page.
    }
}
