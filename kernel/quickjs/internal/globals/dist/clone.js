(function (require, host) { "use strict"; // Code generated from src by go generate. DO NOT EDIT.
const module = {};
"use strict";var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __hasOwnProp=Object.prototype.hasOwnProperty;var __export=(target,all)=>{for(var name in all)__defProp(target,name,{get:all[name],enumerable:true})};var __copyProps=(to,from,except,desc)=>{if(from&&typeof from===
"object"||typeof from==="function"){for(let key of __getOwnPropNames(from))if(!__hasOwnProp.call(to,key)&&key!==except)__defProp(to,key,{get:()=>from[key],enumerable:!(desc=
__getOwnPropDesc(from,key))||desc.enumerable})}return to};var __toCommonJS=mod=>__copyProps(__defProp({},"__esModule",{value:true}),mod);var clone_exports={};__export(clone_exports,{structuredClone:()=>structuredClone});module.exports=__toCommonJS(clone_exports);var errorKinds=[EvalError,RangeError,
ReferenceError,SyntaxError,TypeError,URIError];function structuredClone(value,options){if(arguments.length===0)throw new TypeError("structuredClone takes the va\
lue to copy");const transfers=Array.from(options?.transfer??[],item=>item instanceof ArrayBuffer?item:refuse("A transfer other than an ArrayBuffer"));const copies=new Map;
const copy=item=>{if(typeof item==="function")refuse(`The function ${item.name||"(anonymous)"}`);if(typeof item==="symbol")refuse(String(item));if(typeof item!==
"object"||item===null)return item;if(!copies.has(item))copies.set(item,shell(item,copy));return copies.get(item)};const result=copy(value);for(const[source,target]of copies)
fill(source,target,copy);for(const buffer of transfers)buffer.transfer(0);return result}function refuse(what){throw new DOMException(`${what} could not be clone\
d.`,"DataCloneError")}function shell(source,copy){if(Array.isArray(source))return new Array(source.length);if(Object.getPrototypeOf(source)===Object.prototype)return{};
if(source instanceof Date)return new Date(source.getTime());if(source instanceof Map)return new Map;if(source instanceof Set)return new Set;if(source instanceof
RegExp)return new RegExp(source.source,source.flags);if(source instanceof ArrayBuffer)return source.slice(0);if(source instanceof DataView)return new DataView(copy(
source.buffer),source.byteOffset,source.byteLength);if(ArrayBuffer.isView(source)){const view=source;const kind=Reflect.get(globalThis,view[Symbol.toStringTag]);
return new kind(copy(view.buffer),view.byteOffset,view.length)}if(source instanceof DOMException)return new DOMException(source.message,source.name);if(source instanceof
Error)return new(errorKinds.find(kind=>kind.name===source.name)??Error)(source.message);if(source instanceof Number||source instanceof String||source instanceof
Boolean||source instanceof BigInt)return Object(source.valueOf());if(Symbol.toStringTag in source&&Object.keys(source).length===0)refuse(`#<${source[Symbol.toStringTag]}\
>`);return{}}function fill(source,target,copy){if(Array.isArray(target)||Object.getPrototypeOf(target)===Object.prototype){for(const key of Object.keys(source)){
const value=copy(source[key]);if(key==="__proto__")Object.defineProperty(target,key,{value,writable:true,enumerable:true,configurable:true});else target[key]=value}}else if(target instanceof
Map){for(const[key,value]of source)target.set(copy(key),copy(value))}else if(target instanceof Set){for(const value of source)target.add(copy(value))}else if(target instanceof
Error){for(const key of["stack","cause"]){if(key in source)Object.defineProperty(target,key,{value:copy(Reflect.get(source,key)),writable:true,configurable:true})}}}
return { ...module.exports };
})
