# Raspberry Pi 3, 4 or 5, scanning with the radio that also carries its network.
# Every key is described in docs/install.md. After a change: sudo systemctl restart flocate-agent
scanning:
  interval: 5  # the link stalls while a scan runs, so leave it most of the time
page:
  host: 127.0.0.1  # 0.0.0.0 lets a phone on the same network open the page
training:
  max_temperature: 75  # a Pi starts to throttle at 80 °C
