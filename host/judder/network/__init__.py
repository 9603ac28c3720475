"""Many boards over MQTT. docs/network.md has the topics and payloads."""
