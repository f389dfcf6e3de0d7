// Web storage, which throws if the user has blocked it or its quota is exceeded.

export function loadItem(key, area = "localStorage") {
  try {
    return window[area].getItem(key);
  } catch {
    return null;
  }
}

/** Returns whether `value` was stored. */
export function saveItem(key, value, area = "localStorage") {
  try {
    window[area].setItem(key, value);
    return true;
  } catch {
    return false;
  }
}
