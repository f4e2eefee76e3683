# A Linux device whose WiFi link must stay responsive: video, audio, a remote-controlled robot.
# Three channels keep each scan short, but access points on the others go unheard.
# Every key is described in docs/install.md. After a change: sudo systemctl restart flocate-agent
scanning:
  channels: [1, 6, 11]
  interval: 10
