"""The MQTT link, topics and access rules, and the brokers that flocate runs."""
