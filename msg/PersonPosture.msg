uint8 UNKNOWN=0
uint8 STANDING=1
uint8 SITTING=2  # Also squatting.
uint8 LYING=3

uint32 id        # As in Person.
uint8 posture
