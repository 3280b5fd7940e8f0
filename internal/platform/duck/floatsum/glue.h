// What the C++ files and floatsum.go share.
#include <stdbool.h>
#include <stdint.h>

// A vector of DuckDB's, in any of its encodings.
typedef struct {
	void *values;
	uint32_t *selection; // Where each row's value is. Without it, they are in order.
	uint64_t *validity;  // A bit for each value. Without it, none is null.
} column;

// Room for an exact.Sum.
typedef struct {
	uint64_t words[5];
} sum_state;

#ifdef __cplusplus
extern "C" {
#endif
// Replaces the DOUBLE overload of an aggregate, and reports whether it found one.
bool floatsum_replace(void *connection, const char *name, bool is_mean);
// Makes last(x) give the last row after a spill too, and reports whether it found that aggregate.
bool floatsum_mend_last(void *connection);
#ifdef __cplusplus
}
#endif
