# One body part, in pixels of the original image. The top left pixel's centre is (0, 0).
# A part that was not seen has x = y = NaN and score = 0. It is never a prediction.
float32 x
float32 y
float32 score  # 0 to 1
