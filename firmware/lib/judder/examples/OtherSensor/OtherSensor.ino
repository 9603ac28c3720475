// Feeds judder from a sensor that it has no driver for: here an MMA8451, with Adafruit's library.
// While the machine runs well, hold the button for 3 seconds and let go. The board learns for five minutes.
#include <Adafruit_MMA8451.h>
#include <JudderMonitor.h>

const int buttonPin = 0;  // BOOT on most boards. A C3's BOOT is also SCL, so wire a button to this pin there.

Adafruit_MMA8451 sensor;
JudderMonitor monitor;

// judder calls this on time, from a task of its own, so loop() must not use the same bus.
bool readSample(float g[3]) {
  sensor.read();
  g[0] = sensor.x_g;
  g[1] = sensor.y_g;
  g[2] = sensor.z_g;
  return true;
}

void setup() {
  Serial.begin(115200);
  pinMode(buttonPin, INPUT_PULLUP);
  while (!sensor.begin()) {
    Serial.println("No MMA8451 answers; check its wiring");
    delay(1000);
  }
  Wire.setClock(400000);
  monitor.begin(readSample, 400, 1.0 / 2048);  // Hz, and g in one count at the library's range of 4 g
}

void loop() {
  if (monitor.update() && monitor.alert()) Serial.printf("ALERT: %s\n", monitor.cause());
  monitor.button(digitalRead(buttonPin) == LOW);
  delay(10);
}
