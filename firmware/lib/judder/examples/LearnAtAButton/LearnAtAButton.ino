// Wire an MSA301, MSA311, MPU6050, ADXL345, LIS3DH or LSM6DSO to the board's SDA and SCL, and fix it to the machine.
// While the machine runs well, hold the button for 3 seconds and let go. The board learns for five minutes.
// From then on, even after a power cut, the LED stays lit whenever the machine has changed.
#include <JudderMonitor.h>

const int buttonPin = 0;  // BOOT on most boards. A C3's BOOT is also SCL, so wire a button to this pin there.
const int ledPin = 2;

JudderMonitor monitor;

void setup() {
  Serial.begin(115200);
  pinMode(buttonPin, INPUT_PULLUP);
  pinMode(ledPin, OUTPUT);
  monitor.useSerial(Serial);  // prints what the board is doing, and lets `judder monitor` talk to it
  monitor.begin();
}

void loop() {
  monitor.update();
  monitor.button(digitalRead(buttonPin) == LOW);
  digitalWrite(ledPin, monitor.led());
  delay(10);
}
