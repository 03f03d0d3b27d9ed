// Measures one suite as a GPU's first run would, on any device.
// Usage: empty_cache_run FOLDER SUITE

#include <string>

#include "runner/measure.hpp"
#include "runner/worker.hpp"

int main(int argc, char** argv) {
    using namespace tickproof;
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.at(0) == worker_argument) {
        serve_as_worker();
    }
    PreparedRun prepared = prepare_run({}, {.suites = {arguments.at(1)}});
    prepared.cache_was_empty = true;
    measure(prepared, arguments.at(0));
}
