#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

// The driver's calls, which are at the end of the file. Each exits with 2 if it fails.
size_t largest_group, local_bytes;  // the limits, known after build()
void build(const char* text, const char* kernel_name, const char* options);
void* upload(const void* data, size_t bytes);
void download(void* buffer, void* data, size_t bytes);  // and frees the buffer
void add_argument(void* value, size_t bytes);           // without a value, that much local memory
void launch(size_t items, size_t group);                // a group of 0 is the driver's choice
#define ARGUMENT(variable) add_argument(&(variable), sizeof(variable))
