// A quote service on Go's net/http, as it is first written: with no thought for how it stops.
package main

import (
	"cmp"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"time"
)

func quote(w http.ResponseWriter, r *http.Request) {
	time.Sleep(200*time.Millisecond + rand.N(400*time.Millisecond)) // asks the suppliers
	fmt.Fprintln(w, "42.00")
}

func main() {
	http.HandleFunc("/quote", quote)
	log.Fatal(http.ListenAndServe(cmp.Or(os.Getenv("ADDRESS"), "127.0.0.1:8080"), nil))
}
