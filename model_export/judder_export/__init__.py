"""From a trained model as plain arrays to C headers, a .tflite file and the board's model image."""
