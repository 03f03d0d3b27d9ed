#pragma once

namespace tickproof {

// The argument that makes the program a worker.
constexpr const char* worker_argument = "--worker";

// Carries out the parent's requests until it hangs up. Only a worker ever loads a driver.
[[noreturn]] void serve_as_worker();

}  // namespace tickproof
