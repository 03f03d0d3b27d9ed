#pragma once

#include <string>

#include "model/error.hpp"

namespace tickproof {

// A line of a file that the user wrote, for messages.
struct FileLine {
    std::string file;
    std::size_t line = 0;

    Error mistake(const std::string& cause, std::string remedy = {}) const {
        return {"use " + file + ":" + std::to_string(line), cause, std::move(remedy)};
    }
};

}  // namespace tickproof
