# Raspberry Pi Zero W or Zero 2 W: 2.4 GHz only, a slow processor, and often a closed case.
# Every key is described in docs/install.md. After a change: sudo systemctl restart flocate-agent
scanning:
  interval: 10
page:
  host: 127.0.0.1  # 0.0.0.0 lets a phone on the same network open the page
training:
  max_temperature: 70
runtime: numpy  # the lightest, in 512 MB
