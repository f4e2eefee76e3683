about: The radio map alone. Devices send their statistics and scores, and train nothing.
network: cells
rounds: 0
