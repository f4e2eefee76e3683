# A Linux device with a USB adapter kept for scanning, so that its link is never disturbed.
# Every key is described in docs/install.md. After a change: sudo systemctl restart flocate-agent
scanning:
  interface: wlan1  # as `iw dev` lists it
  interval: 0.5
