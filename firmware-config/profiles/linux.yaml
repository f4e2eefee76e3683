# A laptop, or any other Linux machine.
# Every key is described in docs/install.md. After a change: sudo systemctl restart flocate-agent
scanning:
  interval: 10  # calls and games notice each scan
training:
  min_battery: 30
  max_temperature: 90
