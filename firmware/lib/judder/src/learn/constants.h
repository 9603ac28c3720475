/* The constants of learning. The first part has the values of the laptop's training, which docs/method.md explains. */
#ifndef JUDDER_LEARN_CONSTANTS_H
#define JUDDER_LEARN_CONSTANTS_H

/* Samples in a window: enough for 24 bands of five bins each. On a fast sensor it tends towards so many seconds. */
#define JUDDER_WINDOW_USUAL 256
#define JUDDER_WINDOW_SECONDS 0.6f
/* Hz. Where even bands would be wider, the low ones narrow to tell a shaft's harmonics apart. */
#define JUDDER_FIRST_BAND_HZ 10
/* Of a frame, in the taper's two cosine flanks. */
#define JUDDER_TAPER_SHARE 0.4f
/* Tall samples on an axis that may be the sensor's own. More are impacts. */
#define JUDDER_GLITCHES_A_SECOND 2
/* In ln power: the least spread of a feature, and the spread of the whole spectrum's rising and falling together. */
#define JUDDER_LEAST_SPREAD 0.22f
#define JUDDER_GAIN_SPREAD 0.15f
/* Of its frequency, and at least one bin, by which a tone may move; and the spread, in changes that this makes. */
#define JUDDER_EDGE_SHIFT 0.01f
#define JUDDER_EDGE_SPREAD 1.25f
/* Windows' worth of the variance of all modes, which steadies that of a small one. */
#define JUDDER_PRIOR_WINDOWS 5
/* Squared spreads by which every feature may drift, and so many more over the root of the number of features. */
#define JUDDER_DRIFT 0.21f
#define JUDDER_DRIFT_SCATTER 0.85f
/* Of its frequency, and at least one line, by which a tone may move under the mask. */
#define JUDDER_MASK_WIDENING 0.03f
/* Steady views that the zoom's mask needs. Snapshots that are too short give none. */
#define JUDDER_ZOOM_VIEWS_MIN 10
/* dB more in the peak's mask, so that a cause names a band where everything has grown alike. */
#define JUDDER_IMPACT_MARGIN 3
/* g by which gravity may move along an axis: a turn of 12 degrees. */
#define JUDDER_TURNED 0.2f
/* The count of bursts that raises an alert, unless the healthy machine came near it. */
#define JUDDER_BURSTS_LEAST 3
/* dB under the next louder mode at which the quietest may be a stop, and at which it surely is. */
#define JUDDER_STOP_GAP 4
#define JUDDER_STOP_GAP_SURE 20
/* dB that tones may add to a stopped machine's noise, and the g per root Hz that a sensor's noise stays under. */
#define JUDDER_STOP_TONES 2.5
#define JUDDER_STOP_NOISE 0.003f
/* dB under the quietest mode, between which a stop that was not learned is assumed. */
#define JUDDER_STOP_DROP_LEAST 5
#define JUDDER_STOP_DROP_MOST 25

/* Only on the board, which sees each window once */

/* A block is this many steady windows and this long. In that time a run-up of 40 s moves by JUDDER_LOUDNESS_STEP. */
#define JUDDER_BLOCK_WINDOWS 5
#define JUDDER_BLOCK_MS 3000
/* The mean squared spreads between a block and the nearest mode at which it starts a new one. Noise gives about 0.2. */
#define JUDDER_NEW_MODE 0.4f
/* Of the doublings between two neighbouring bands, the most that a tone's drifting over adds to a spread. */
#define JUDDER_SPILL 0.6f
/* The least weight with which a block is merged into a mode, or into the variance of all modes. */
#define JUDDER_LEAST_SHARE (1.0f / 128)
/* Views in a row, from which their mean is steady enough to raise the zoom's mask. */
#define JUDDER_ZOOM_RUN 3
/* A running mode is a baseline, against which a gross rise is an alert, once it has been learned for this long. */
#define JUDDER_BASELINE_MS 60000
/* dB within which a second gross change must match the first to be learned as a part of the machine's cycle. */
#define JUDDER_RECURRENCE 6
/* dB by which the mask that the lines are measured from is raised, when a steady tone is too far above it. */
#define JUDDER_MASK_LIFT 10
/* An accept that has waited this much longer than it should for steady windows takes the windows as they come. */
#define JUDDER_ACCEPT_PATIENCE_MS 60000

#endif
