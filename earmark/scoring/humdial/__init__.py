"""HumDial: action labels, the full-duplex track and the emotion track."""
