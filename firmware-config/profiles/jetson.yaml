# NVIDIA Jetson with JetPack 6, usually on something that moves.
# Every key is described in docs/install.md. After a change: sudo systemctl restart flocate-agent
scanning:
  interval: 2
page:
  host: 127.0.0.1  # 0.0.0.0 lets a phone on the same network open the page
training:
  max_temperature: 85
