// Runs before the first paint, so that a chosen theme never flashes the other.
try {
  document.documentElement.dataset.theme = localStorage.getItem("reprobe.theme") ?? "system";
} catch {
  // Storage is off: the system's theme applies.
}
