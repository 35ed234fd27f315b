package syntax

/*
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

// The part of tree-sitter's api.h that is used here. Its code comes with the Go binding.
typedef struct { uint32_t context[4]; const void *id, *tree; } TSNode;
typedef struct { const void *tree, *id; uint32_t context[3]; } TSTreeCursor;
uint16_t ts_node_symbol(TSNode);
uint32_t ts_node_start_byte(TSNode);
uint32_t ts_node_end_byte(TSNode);
TSTreeCursor ts_tree_cursor_new(TSNode);
void ts_tree_cursor_delete(TSTreeCursor *);
TSNode ts_tree_cursor_current_node(const TSTreeCursor *);
uint16_t ts_tree_cursor_current_field_id(const TSTreeCursor *);
bool ts_tree_cursor_goto_first_child(TSTreeCursor *);
bool ts_tree_cursor_goto_next_sibling(TSTreeCursor *);
bool ts_tree_cursor_goto_parent(TSTreeCursor *);

typedef struct { uint32_t start, end; int32_t parent, after; uint16_t kind, field; } flat_node;

enum { NO_ROOM = -1, TOO_DEEP = -2, TOO_BROKEN = -3 };

// flatten gives the number of nodes that it wrote, or why it stopped.
// The error symbols lie past the grammar's own, and become the last kind.
static int32_t flatten(TSNode root, const bool *dropped, uint16_t last_kind, flat_node *nodes, int32_t room, int32_t max_depth, int32_t max_loose) {
	TSTreeCursor cursor = ts_tree_cursor_new(root);
	int32_t count = 0, parent = -1, depth = 0, loose = 0;
	do {
		TSNode at = ts_tree_cursor_current_node(&cursor);
		uint16_t kind = ts_node_symbol(at);
		if (kind > last_kind) kind = last_kind;
		if (parent >= 0 && nodes[parent].kind == last_kind && ++loose > max_loose) {
			count = TOO_BROKEN;
			break;
		}
		if (!dropped[kind]) {
			if (count == room || depth > max_depth) {
				count = count == room ? NO_ROOM : TOO_DEEP;
				break;
			}
			nodes[count] = (flat_node){
				ts_node_start_byte(at), ts_node_end_byte(at), parent, count + 1, kind, ts_tree_cursor_current_field_id(&cursor),
			};
			count++;
			if (ts_tree_cursor_goto_first_child(&cursor)) {
				parent = count - 1;
				depth++;
				continue;
			}
		}
		while (parent >= 0 && !ts_tree_cursor_goto_next_sibling(&cursor)) {
			ts_tree_cursor_goto_parent(&cursor);
			nodes[parent].after = count;
			parent = nodes[parent].parent;
			depth--;
		}
	} while (parent >= 0);
	ts_tree_cursor_delete(&cursor);
	return count;
}
*/
import "C"

import (
	"slices"
	"sync"
	"unsafe"

	sitter "github.com/smacker/go-tree-sitter"
)

// A node is laid out as a flat_node is: this does not compile if their sizes differ.
var _ [unsafe.Sizeof(node{})]byte = [C.sizeof_flat_node]byte{}

var scratchNodes = sync.Pool{New: func() any { return new([]node) }}

// flatten copies a tree into a slice in document order, without its punctuation. It is
// written in C because eight calls through cgo for each node cost more than the parse does.
func (g *grammar) flatten(root *sitter.Node, sourceBytes int) ([]node, error) {
	scratch := scratchNodes.Get().(*[]node)
	defer scratchNodes.Put(scratch)
	// The binding keeps the TSNode to itself, as its Node's first field.
	tsNode := *(*C.TSNode)(unsafe.Pointer(root))
	for room := max(len(*scratch), sourceBytes/2+16); ; room *= 2 {
		if len(*scratch) < room {
			*scratch = make([]node, room)
		}
		nodes := *scratch
		count := C.flatten(
			tsNode,
			(*C.bool)(&g.punctuation[0]),
			C.uint16_t(len(g.kinds)-1),
			(*C.flat_node)(unsafe.Pointer(&nodes[0])),
			C.int32_t(room),
			maxDepth,
			maxLooseTokens,
		)
		switch {
		case count >= 0:
			return slices.Clone(nodes[:count]), nil
		case count == C.TOO_DEEP:
			return nil, errTooDeep
		case count == C.TOO_BROKEN:
			return nil, errTooBroken
		}
	}
}
