"""`spot-chaos tune`: finding the grace period and the preStop sleep that a service needs."""
