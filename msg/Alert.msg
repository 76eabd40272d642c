# An event in the life of an alert.
std_msgs/Header header  # That of the frame which caused it.

# Opening: fall, on_floor, long_distraction, short_distraction, unresponsive, hand_at_ear,
# hands_off_wheel, out_of_position, driver_absent, sensing_degraded.
# Closing: recovered (falls), cleared (driver), acknowledged.
string event
uint32 alert_id         # Shared by the events of one alert.
uint32 person_id        # 0 for nobody in particular.
float32[2] position     # Pixels. NaN if unknown.
geometry_msgs/Point32 position_3d  # Metres in the optical frame. NaN if unknown.
float32 confidence      # 0 to 1: ranks kinds of evidence, and is not a probability.
string evidence         # What was measured, in words.
