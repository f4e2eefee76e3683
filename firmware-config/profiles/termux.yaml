# An Android phone with Termux and Termux:API.
# Every key is described in docs/install.md. After a change: sv restart flocate-agent
scanning:
  scanner: termux
  interval: 5  # this only reads the list that Android keeps
training:
  min_battery: 50
  monthly_megabytes: 200
