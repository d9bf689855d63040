#pragma once

// Holds back a signal that is about to end the process, until the service thread has saved the captures.
namespace framescope::os::fatal_signals {

// Call it on the main thread, before the program has handlers of its own. One that it adds later replaces ours.
void intercept();

// For the service thread: whether a signal is being held back, and letting it go on.
bool isHeld();
void release();

}  // namespace framescope::os::fatal_signals
