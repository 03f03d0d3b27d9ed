#pragma once

#include "lab/config.hpp"
#include "store/lab/lab_store.hpp"

namespace tickproof {

// After a change to the store. The change stands if the pages fail, so that is printed and not thrown.
void refresh_store_pages(const LabStore& store, const Config& config, bool draw);

void print_lines(const std::vector<std::string>& lines);

}  // namespace tickproof
