#pragma once

namespace tickproof {

// From now on the first SIGINT, SIGTERM or SIGHUP only sets the flag, so that a run can keep what it has.
void catch_interrupts();

bool interrupted();

}  // namespace tickproof
