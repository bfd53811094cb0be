// Spends its time in a leaf without a frame, in short calls, and on the runtime's system stack.
package main

var sink int
var kept []byte

//go:noinline
func leaf(n int) int {
	for i := 0; i < 1000000; i++ {
		n = n*31 + i
	}
	return n
}

//go:noinline
func middle() {
	sink += leaf(sink)
}

//go:noinline
func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

// The runtime finds room for large objects on its system stack.
//
//go:noinline
func allocate() {
	for i := 0; i < 200; i++ {
		kept = make([]byte, 40000)
	}
}

func main() {
	for round := 0; round < 150; round++ {
		middle()
		sink += fibonacci(26)
		allocate()
	}
}
