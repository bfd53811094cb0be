// Spends a third of a second in main.spin.
package main

import "time"

//go:noinline
func spin() (sum int) {
	for i := 0; i < 1000000; i++ {
		sum += i * i
	}
	return
}

func main() {
	for start := time.Now(); time.Since(start) < time.Second/3; {
		spin()
	}
}
