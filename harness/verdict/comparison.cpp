#include "verdict/comparison.hpp"
