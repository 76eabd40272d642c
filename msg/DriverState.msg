# Published for every frame, and twice a second while none arrive.
std_msgs/Header header

uint8 UNKNOWN=0       # See `problem`.
uint8 CALIBRATING=1
uint8 ATTENTIVE=2
uint8 AWAY=3          # Looking away, so far for less than an alert takes.
uint8 DISTRACTED=4
uint8 UNRESPONSIVE=5
uint8 ABSENT=6
uint8 state
string problem        # Why the driver cannot be judged; empty otherwise.
uint32 person_id      # 0 without a driver.

# Radians, NaN when unknown, as seen from the camera in the upright picture. Positive yaw turns
# the nose toward the picture's left, positive pitch lifts the chin, positive roll is clockwise.
float32 yaw
float32 pitch
float32 roll
float32 neutral_yaw   # Looking at the road.
float32 neutral_pitch
float32 lean          # Of the torso from its neutral, clockwise.
float32 away_for      # Seconds, without a break.

uint8 HAND_UNSEEN=0
uint8 HAND_ON_WHEEL=1
uint8 HAND_AT_EAR=2
uint8 HAND_ELSEWHERE=3
uint8 left_hand
uint8 right_hand

bool muted            # The vehicle is parked, so no alert is raised.
uint32 open_alerts
