#pragma once

#include <cstdlib>
#include <string>

// How a test makes the stand-in libraries misbehave: STAND_IN_NAME=VALUE. Empty when it is not set.
inline std::string stand_in_setting(const std::string& name) {
    const char* value = std::getenv(("STAND_IN_" + name).c_str());
    return value == nullptr ? "" : value;
}

inline int stand_in_number(const std::string& name, int otherwise = 0) {
    const std::string value = stand_in_setting(name);
    return value.empty() ? otherwise : std::stoi(value);
}
