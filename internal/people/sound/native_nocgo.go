//go:build !cgo

package sound

import "errors"

func openNative() (output, func(), error) {
	return nil, nil, errors.New("this build has no native audio")
}
