package schema

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

const rootFile = "(schema).proto"

var (
	errNoSuchMessage = errors.New("the value's message index is not in the schema")
	errNotProtobuf   = errors.New("the value does not fit its message type")
)

func compileProtobuf(ctx context.Context, text string, references []source) (*compiled, error) {
	texts := map[string]string{rootFile: text}
	for _, s := range references {
		texts[s.name] = s.text
	}
	resolver := protocompile.ResolverFunc(func(path string) (protocompile.SearchResult, error) {
		if text, found := texts[path]; found {
			return parseProtobuf(path, text)
		}
		return builtinImport(path)
	})
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(resolver)}
	files, err := compiler.Compile(ctx, rootFile)
	if err != nil {
		return nil, err
	}
	file, err := validated(files[0])
	if err != nil {
		return nil, err
	}
	return &compiled{"protobuf", func(payload []byte) ([]byte, error) { return decodeProtobuf(file, payload) }}, nil
}

// validated rebuilds a file with the runtime's own checks, since dynamicpb panics on a bad descriptor.
func validated(root protoreflect.FileDescriptor) (protoreflect.FileDescriptor, error) {
	var set descriptorpb.FileDescriptorSet
	seen := map[string]bool{}
	for queue := []protoreflect.FileDescriptor{root}; len(queue) > 0; queue = queue[1:] {
		file := queue[0]
		if seen[file.Path()] {
			continue
		}
		seen[file.Path()] = true
		set.File = append(set.File, protodesc.ToFileDescriptorProto(file))
		for i := range file.Imports().Len() {
			queue = append(queue, file.Imports().Get(i).FileDescriptor)
		}
	}
	files, err := protodesc.NewFiles(&set)
	if err != nil {
		return nil, err
	}
	return files.FindFileByPath(root.Path())
}

func parseProtobuf(path, text string) (protocompile.SearchResult, error) {
	// Some clients register a descriptor in base64, and some registries return it as it came.
	if binary, err := base64.StdEncoding.DecodeString(text); err == nil {
		file := new(descriptorpb.FileDescriptorProto)
		err := proto.Unmarshal(binary, file)
		file.Name = &path
		nameFields(file.GetMessageType())
		return protocompile.SearchResult{Proto: file}, err
	}
	handler := reporter.NewHandler(nil)
	tree, err := parser.Parse(path, strings.NewReader(text), handler)
	if err != nil {
		return protocompile.SearchResult{}, err
	}
	// Validation would refuse the spelled-out map entries of text that a registry made from a descriptor.
	const validate = false
	parsed, err := parser.ResultFromAST(tree, validate, handler)
	if err != nil {
		return protocompile.SearchResult{}, err
	}
	return protocompile.SearchResult{Proto: parsed.FileDescriptorProto()}, nil
}

// nameFields fills in the JSON names that Python leaves out, which the compiler would find to clash.
func nameFields(messages []*descriptorpb.DescriptorProto) {
	for _, message := range messages {
		for _, field := range message.GetField() {
			field.JsonName = field.Name
		}
		nameFields(message.GetNestedType())
	}
}

func decodeProtobuf(file protoreflect.FileDescriptor, payload []byte) ([]byte, error) {
	indexes, payload, err := new(sr.ConfluentHeader).DecodeIndex(payload, maxDepth)
	if err != nil {
		return nil, errNoSuchMessage
	}
	var descriptor protoreflect.MessageDescriptor
	candidates := file.Messages()
	for _, i := range indexes {
		if i < 0 || i >= candidates.Len() {
			return nil, errNoSuchMessage
		}
		descriptor = candidates.Get(i)
		candidates = descriptor.Messages()
	}
	if err := new(census).message(descriptor, payload, 1); err != nil {
		return nil, err
	}
	message := dynamicpb.NewMessage(descriptor)
	// The empty resolver keeps extensions that happen to be linked into this program out of it.
	options := proto.UnmarshalOptions{AllowPartial: true, Resolver: new(protoregistry.Types)}
	if options.Unmarshal(payload, message) != nil {
		return nil, errNotProtobuf
	}
	w := protobufWriter{newOutput(payload)}
	w.message(message)
	return w.json, w.err
}
