package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// S3 is a Store in a bucket of AWS, R2, MinIO or the like.
type S3 struct {
	client *minio.Client
	bucket string
	prefix string // empty, or ending in a slash
}

// OpenS3 opens s3://bucket/prefix. The server and region come from the
// location's ?endpoint= and &region=, else from AWS's usual variables.
func OpenS3(location string) (*S3, error) {
	u, err := url.Parse(location)
	if err != nil || u.User != nil {
		// The location is not repeated, since it may hold a secret.
		return nil, errors.New("write an S3 store as s3://bucket/prefix, with its keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	s := &S3{bucket: u.Host}
	if prefix := strings.Trim(u.Path, "/"); prefix != "" {
		s.prefix = prefix + "/"
	}
	if err := s3utils.CheckValidBucketName(s.bucket); err != nil {
		return nil, fmt.Errorf("%s: %w; write it as s3://bucket/prefix", s, err)
	}
	options := u.Query()
	for name := range options {
		if name != "endpoint" && name != "region" {
			return nil, fmt.Errorf("%s: unknown option %q; there are endpoint and region", s, name)
		}
	}
	address := cmp.Or(options.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
	endpoint, err := url.Parse(cmp.Or(address, "https://s3.amazonaws.com"))
	isHostAlone := err == nil && strings.Trim(endpoint.Path, "/") == ""
	if !isHostAlone || !isWeb(endpoint.Scheme+"://") {
		return nil, fmt.Errorf("%s: write the endpoint (or AWS_ENDPOINT_URL) as https://host, without the bucket", s)
	}
	s.client, err = minio.New(endpoint.Host, &minio.Options{
		Creds:      credentials.New(newCredentialChain()),
		Secure:     endpoint.Scheme == "https",
		Region:     cmp.Or(options.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		MaxRetries: 5,
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s, err)
	}
	return s, nil
}

// credentialChain remembers that it found no credentials. The library's own chain
// would wait for the machine's role again before each request to a public bucket.
type credentialChain struct {
	credentials.Chain
	anonymous bool
}

func newCredentialChain() *credentialChain {
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.EnvMinio{}, &credentials.FileAWSCredentials{}}
	otherRole := cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"),
		os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI"))
	if otherRole != "" || !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		providers = append(providers, &credentials.IAM{Client: &http.Client{Timeout: 5 * time.Second}})
	}
	return &credentialChain{Chain: credentials.Chain{Providers: providers}}
}

func (c *credentialChain) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	value, err := c.Chain.RetrieveWithCredContext(cc)
	c.anonymous = value.SignerType.IsAnonymous()
	return value, err
}

func (c *credentialChain) IsExpired() bool { return !c.anonymous && c.Chain.IsExpired() }

func (s *S3) String() string { return strings.TrimSuffix("s3://"+s.bucket+"/"+s.prefix, "/") }

// Get implements Source.
func (s *S3) Get(ctx context.Context, key string) (io.ReadCloser, error) {
	// Unlike the client's own GetObject, this asks at once, and only once.
	body, _, _, err := minio.Core{Client: s.client}.GetObject(ctx, s.bucket, s.prefix+key, minio.GetObjectOptions{})
	return body, s.explain(key, err)
}

// Size implements Store.
func (s *S3) Size(ctx context.Context, key string) (int64, error) {
	info, err := s.client.StatObject(ctx, s.bucket, s.prefix+key, minio.StatObjectOptions{})
	return info.Size, s.explain(key, err)
}

// Put implements Store. It holds one part of 16 MiB in memory at a time, so
// that the server can check each against its MD5 and a failed one can be resent.
func (s *S3) Put(ctx context.Context, key string, r io.Reader, size int64) error {
	body := &sizedReader{ctx, r, size}
	var err error
	if size == 0 { // the client would not read at all
		_, err = io.Copy(io.Discard, body)
	}
	if err == nil {
		options := minio.PutObjectOptions{SendContentMd5: true, DisableContentSha256: true}
		_, err = s.client.PutObject(ctx, s.bucket, s.prefix+key, body, size, options)
	}
	return s.explain(key, err)
}

// List implements Trimmable.
func (s *S3) List(ctx context.Context, prefix string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		options := minio.ListObjectsOptions{Prefix: s.prefix + prefix, Recursive: true}
		for object := range s.client.ListObjectsIter(ctx, s.bucket, options) {
			err := s.explain(prefix, object.Err)
			if !yield(Entry{strings.TrimPrefix(object.Key, s.prefix), object.Size, object.LastModified}, err) || err != nil {
				return
			}
		}
		if err := ctx.Err(); err != nil {
			yield(Entry{}, err)
		}
	}
}

// Delete implements Trimmable.
func (s *S3) Delete(ctx context.Context, key string) error {
	return s.explain(key, s.client.RemoveObject(ctx, s.bucket, s.prefix+key, minio.RemoveObjectOptions{}))
}

func (s *S3) explain(key string, err error) error {
	if err == nil {
		return nil
	}
	switch minio.ToErrorResponse(err).Code {
	case minio.NoSuchKey:
		return fmt.Errorf("%s/%s: %w", s, key, fs.ErrNotExist)
	case minio.NoSuchBucket:
		return fmt.Errorf("%s: %s has no bucket %q; create it, or correct the setting", s, s.client.EndpointURL().Host, s.bucket)
	case minio.AccessDenied, minio.InvalidAccessKeyID, minio.SignatureDoesNotMatch:
		return fmt.Errorf("%s/%s: %w (check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, "+
			"and that they may get, put and list in this bucket)", s, key, err)
	}
	return fmt.Errorf("%s/%s: %w", s, key, err)
}
