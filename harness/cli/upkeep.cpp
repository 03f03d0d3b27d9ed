#include "cli/upkeep.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/terminal.hpp"
#include "lab/store_pages.hpp"
#include "model/error.hpp"

namespace tickproof {

void refresh_store_pages(const LabStore& store, const Config& config, bool draw) {
    try {
        const StorePages pages = rewrite_store_pages(store.root(), expectation_of(config.fleet), draw);
        std::ranges::for_each(pages.failures, print_error_line);
    } catch (const Error& error) {
        print_error(error.what(), error.remedy());
    }
}

void print_lines(const std::vector<std::string>& lines) {
    for (const std::string& line : lines) {
        fmt::print("{}\n", printable(line));
    }
}

}  // namespace tickproof
