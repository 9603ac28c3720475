"""Learn how a healthy machine vibrates, and raise an alert when that changes."""
