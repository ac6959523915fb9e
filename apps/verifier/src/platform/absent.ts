// Stands in for code that the worker imports and never runs: that which opens a path, or writes RDF/XML.

function absent(): never {
  throw new Error('This is not available in a browser.');
}

export { absent as openFolder, absent as stat, absent as writeRdfXml };
