// `node:v8`. A worker cannot ask for its limit, so this is what Chromium gives one on a small 64-bit computer.

export const getHeapStatistics = () => ({ heap_size_limit: 2 * 1024 ** 3 });
