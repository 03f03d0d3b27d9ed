#pragma once

namespace tickproof {

// From now on no print to stdout or stderr fails, and no failed write raises a signal: a full disk or a
// closed pipe costs the text, but never a measurement or an exit code. Programs that are started are not
// affected.
void protect_standard_streams();

// Says on standard error if some of standard output could not be written.
void warn_of_lost_output();

}  // namespace tickproof
