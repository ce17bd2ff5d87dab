"""The colours of every picture."""

OUTLIER, BULK, FENCE = "#d1342f", "#4a7fb5", "#b26a00"
INK, MUTED, LINE, SHADE = "#1c2430", "#667085", "#c5cbd5", "#f1f3f6"
